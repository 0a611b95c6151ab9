// The drawing filter: a tree of checkboxes and a regular expression.

import { preferences, setPreferences, setUiState } from "../preferences";
import { sendControl } from "../connection";
import type { ViewerState } from "../protocol";
import { createCheckbox, getElement, setText } from "./dom";
import { RegexFilter } from "./regex_filter";
import { type TreeNode, NameTree, getPathPrefixes, getSubtreeNames } from "./tree";

const REBUILD_DELAY_MS = 300; // limits the rebuild rate, so that the tree stays usable while new names arrive
// The built-in strategy's sets, which are hidden unless `preferences.debug` is set or a filter selects them.
const DEBUG_PATHS = ["blue", "yellow"].flatMap((team) =>
  [
    ...["choice", "passes", "runs", "shadows", "support"].map((name) => `attack.${name}`),
    ...["defense.threats", "keeper.shot", "motion.goals", "motion.paths", "play", "roles"],
  ].map((name) => `${team}.${name}`),
);

const regexFilter = new RegexFilter(() => setUiState({}));
const tree = new NameTree(getElement("#sets"), createRow, 2);
const input = getElement<HTMLInputElement>("#pattern");
// The nearest ancestor with an entry determines whether a name is checked.
let checkedByPath = new Map(preferences.branches);
let [namesKey, rebuildTimer] = ["", 0];

input.value = preferences.pattern;
input.oninput = () => {
  regexFilter.setPattern(input.value);
  setPreferences({ pattern: input.value });
};
regexFilter.setPattern(preferences.pattern);
getElement("#clear").onclick = () => sendControl({ type: "clear_drawings" });
getElement("#debug").onclick = toggleDebugDrawings;

/** Shows or hides all of the built-in strategy's sets, and discards the checkboxes that override this. */
export function toggleDebugDrawings(): void {
  const debug = !(preferences.debug && preferences.drawings);
  const isDebugAncestor = (path: string) => DEBUG_PATHS.some((other) => other.startsWith(`${path}.`));
  checkedByPath = new Map([...checkedByPath].filter(([path]) => !isDebugSet(path) && !isDebugAncestor(path)));
  setPreferences({ debug, branches: [...checkedByPath], ...(debug && { drawings: true }) });
}

function isDebugSet(name: string): boolean {
  return DEBUG_PATHS.some((path) => name.startsWith(path) && (name[path.length] ?? ".") === ".");
}

function isNameChecked(name: string): boolean {
  const checkedState = checkedByPath.size
    ? getPathPrefixes(name)
        .map((path) => checkedByPath.get(path))
        .findLast((isChecked) => isChecked !== undefined)
    : undefined;
  return checkedState ?? (preferences.debug || preferences.pattern !== "" || !isDebugSet(name));
}

export function isSetVisible(name: string): boolean {
  return isNameChecked(name) && regexFilter.isMatch(name);
}

export function updateFilter(state: ViewerState, hasUiChanged: boolean): void {
  const isTreeStale = namesKey !== `${state.clearCount} ${state.playback.name}`;
  if (isTreeStale) tree.clearNames();
  namesKey = `${state.clearCount} ${state.playback.name}`;
  const hasNewNames = tree.addNames(state.sets);
  if (hasUiChanged || isTreeStale) tree.renderRows();
  else if (hasNewNames) {
    rebuildTimer ||= setTimeout(() => {
      rebuildTimer = 0;
      tree.renderRows();
    }, REBUILD_DELAY_MS);
  }
  setText("#pattern-error", regexFilter.errorMessage || getFilterHint());
  getElement("#debug").classList.toggle("on", preferences.debug && preferences.drawings);
}

/** Returns why the pattern displays no set, or an empty string. */
function getFilterHint(): string {
  if (!preferences.pattern) return "";
  const matchingNames = [...tree.names].filter((name) => regexFilter.isMatch(name));
  if (regexFilter.hasPendingNames) return "";
  if (!matchingNames.length)
    return "No drawing set matches. Enter whole segments of a name, such as attack.choice, or end with .*";
  if (!preferences.drawings) return "Sets match, but “Show drawings” is off.";
  return matchingNames.some(isNameChecked) ? "" : "All matching sets are unchecked below.";
}

function createRow(node: TreeNode): HTMLElement {
  const checkedStates = new Set(getSubtreeNames(node).map(isNameChecked));
  const isDescendant = (path: string) => path.startsWith(`${node.path}.`);
  const label = createCheckbox(node.segment || "(no name)", checkedStates.has(true), (checked) => {
    checkedByPath = new Map([...checkedByPath].filter(([path]) => !isDescendant(path))).set(
      node.path,
      checked,
    );
    setPreferences({ branches: [...checkedByPath] });
  });
  const checkbox = label.querySelector("input")!;
  checkbox.ariaLabel = node.path;
  checkbox.indeterminate = checkedStates.size > 1;
  label.classList.toggle("dim", node.isName && !node.children.size && !regexFilter.isMatch(node.path));
  return label;
}
