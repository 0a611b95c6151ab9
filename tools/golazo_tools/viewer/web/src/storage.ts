// Versioned JSON objects in browser storage. The page also works if storage is disabled, full or corrupt.

type StorageName = "localStorage" | "sessionStorage"; // per browser, or per tab

const TAB_STATE_KEY = "golazo.viewer.tab.1";

export function readStoredObject<T extends object>(storageName: StorageName, key: string): Partial<T> {
  try {
    return { ...JSON.parse(window[storageName].getItem(key) ?? "{}") };
  } catch {
    return {};
  }
}

/** Merges `changes` into the object that is stored under `key`. */
export function updateStoredObject(storageName: StorageName, key: string, changes: object): void {
  try {
    window[storageName].setItem(key, JSON.stringify({ ...readStoredObject(storageName, key), ...changes }));
  } catch (error) {
    console.warn(`cannot write ${key} to ${storageName}`, error);
  }
}

/** Returns the value of `name` from before this tab's reload, and stores `getValue()` before the next. */
export function persistAcrossReload<T>(name: string, getValue: () => T | undefined): T | undefined {
  addEventListener("pagehide", () => {
    const value = getValue();
    if (value !== undefined) updateStoredObject("sessionStorage", TAB_STATE_KEY, { [name]: value });
  });
  return readStoredObject<Record<string, T>>("sessionStorage", TAB_STATE_KEY)[name];
}
