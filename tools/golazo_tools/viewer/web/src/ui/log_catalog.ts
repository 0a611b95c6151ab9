// Opens a log from the server's catalog, or uploads a local file.

import { getToken, sendControl } from "../connection";
import type { ViewerState } from "../protocol";
import { getElement, createElement, showToast } from "./dom";

const fileInput = getElement<HTMLInputElement>("#file");
fileInput.onchange = () => uploadLogs(fileInput.files).then(() => (fileInput.value = ""));
document.body.ondragover = (event) => event.preventDefault();
document.body.ondrop = (event) => {
  event.preventDefault();
  uploadLogs(event.dataTransfer?.files);
};

let renderedKey = "";

export function updateLogCatalog({ logCatalog, playback }: ViewerState): void {
  if (!logCatalog || renderedKey === JSON.stringify([logCatalog, playback.name])) return;
  renderedKey = JSON.stringify([logCatalog, playback.name]);
  const createButton = (name: string, log: string | null) =>
    createElement(
      "button",
      {
        className: name === playback.name ? "on" : "",
        onclick: () => sendControl({ type: "open_log", log }),
      },
      name,
    );
  getElement("#logs").replaceChildren(
    createButton(logCatalog.live, null),
    ...logCatalog.logs.map((name) => createButton(name, name)),
  );
}

/** Uploads `files` in order, so that the last valid one remains open, and displays all errors. */
async function uploadLogs(files: FileList | null | undefined): Promise<void> {
  const errors: string[] = [];
  for (const file of [...(files ?? [])]) errors.push(await uploadLog(file));
  showToast(errors.filter(Boolean).join(" · "));
}

/** Uploads `file`, and returns the error message or an empty string. */
async function uploadLog(file: File): Promise<string> {
  showToast(`Opening ${file.name}…`);
  try {
    const response = await fetch(`api/log?name=${encodeURIComponent(file.name)}&token=${getToken()}`, {
      method: "POST",
      body: file,
    });
    return await response.text();
  } catch {
    return `cannot upload ${file.name}: the request failed`;
  }
}
