// Displays dotted names as a tree. The elements of a subtree are created only when it is expanded.

import { createElement } from "./dom";

export interface TreeNode {
  path: string;
  segment: string;
  isName: boolean; // false if the path is only a prefix of other names
  children: Map<string, TreeNode>;
}

const MAX_NAMES = 10_000;
const MAX_ROWS = 200; // per parent node
const MAX_DEPTH = 8;
const compareNames = new Intl.Collator("en", { numeric: true }).compare;

/** Returns the dotted prefixes of `name`, shortest first and ending with `name`, at most `MAX_DEPTH`. */
export function getPathPrefixes(name: string): string[] {
  const segments = name.split(".");
  return [...segments.slice(1, MAX_DEPTH).map((_, index) => segments.slice(0, index + 1).join(".")), name];
}

/** Returns the names in the subtree of `node`. */
export function getSubtreeNames(node: TreeNode): string[] {
  return [...(node.isName ? [node.path] : []), ...[...node.children.values()].flatMap(getSubtreeNames)];
}

export class NameTree {
  private roots = new Map<string, TreeNode>();
  readonly names = new Set<string>();
  private readonly expandedByPath = new Map<string, boolean>();

  constructor(
    private readonly element: HTMLElement,
    private readonly createRow: (node: TreeNode) => HTMLElement,
    private readonly expandedLevelCount: number,
  ) {}

  /**
   * Adds `names`, and keeps earlier ones, since some sets are drawn intermittently. Returns true if any is
   * new.
   */
  addNames(names: string[]): boolean {
    const newNames = names.filter((name) => !this.names.has(name));
    if (this.names.size + newNames.length > MAX_NAMES) this.clearNames();
    for (const name of newNames) {
      this.names.add(name);
      let [siblings, start] = [this.roots, 0];
      for (const path of getPathPrefixes(name)) {
        if (!siblings.has(path))
          siblings.set(path, { path, segment: path.slice(start), isName: false, children: new Map() });
        siblings.get(path)!.isName ||= path === name;
        [siblings, start] = [siblings.get(path)!.children, path.length + 1];
      }
    }
    return newNames.length > 0;
  }

  clearNames(): void {
    this.names.clear();
    this.roots = new Map();
  }

  renderRows(): void {
    const focusedLabel =
      this.element.contains(document.activeElement) && document.activeElement?.getAttribute("aria-label");
    this.element.replaceChildren(...this.createRows(this.roots, 0));
    if (focusedLabel)
      this.element.querySelector<HTMLElement>(`[aria-label="${CSS.escape(focusedLabel)}"]`)?.focus({
        preventScroll: true,
      });
  }

  private createRows(nodes: Map<string, TreeNode>, level: number): HTMLElement[] {
    const sorted = [...nodes.values()].sort((a, b) => compareNames(a.segment, b.segment));
    const rows = sorted.slice(0, MAX_ROWS).map((node) => {
      const isExpanded =
        this.expandedByPath.get(node.path) ?? (level < this.expandedLevelCount && nodes.size <= 4);
      const toggle = createElement("button", {
        className: "expander",
        ariaLabel: `Unfold ${node.path}`,
        ariaExpanded: String(isExpanded),
      });
      toggle.onclick = () => {
        this.expandedByPath.set(node.path, !isExpanded);
        this.renderRows();
      };
      const item = createElement(
        "li",
        {},
        createElement("div", {}, node.children.size ? toggle : createElement("i"), this.createRow(node)),
      );
      if (isExpanded && node.children.size)
        item.append(createElement("ul", {}, ...this.createRows(node.children, level + 1)));
      return item;
    });
    return sorted.length > MAX_ROWS
      ? [...rows, createElement("li", { className: "hint" }, `and ${sorted.length - MAX_ROWS} more`)]
      : rows;
  }
}
