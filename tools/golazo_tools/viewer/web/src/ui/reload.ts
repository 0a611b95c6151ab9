// The result of reloading the strategy and settings files.

import type { ReloadStatus } from "../protocol";
import { setText, showToast } from "./dom";

let reloadCount = 0;

/** Shows an error until it is corrected, and a success once, unless it preceded the connection. */
export function updateReloadStatus(status: ReloadStatus | undefined, isFirstFrame: boolean): void {
  setText("#reload-error", status?.isError ? status.message : "");
  if (status && !status.isError && status.count !== reloadCount && !isFirstFrame) showToast(status.message);
  reloadCount = status?.count ?? 0;
}
