// The filter's regular expression. It must match whole segments of a name, and an invalid one matches all.

const MATCH_TIMEOUT_MS = 2000;
const MAX_CACHED_RESULTS = 50_000;

export class RegexFilter {
  errorMessage = "";
  private text = "";
  private results = new Map<string, boolean>();
  private readonly pendingNames = new Set<string>();
  private worker?: Worker;
  private isIdle = false;
  private timer = 0;

  constructor(private readonly onResults: () => void) {}

  get hasPendingNames(): boolean {
    return this.pendingNames.size > 0;
  }

  setPattern(text: string): void {
    if (text === this.text) return;
    this.stopWorker("");
    this.text = text;
    try {
      new RegExp(text);
    } catch {
      return this.stopWorker("This is not a regular expression, so everything is shown.");
    }
    if (!text) return;
    this.worker = new Worker("matcher.js");
    this.worker.onmessage = () => this.submitPendingNames();
  }

  /** Returns the cached result for `name`. An unknown name is queued for the worker, and returns false. */
  isMatch(name: string): boolean {
    if (!this.worker) return true;
    if (!this.results.has(name) && !this.pendingNames.has(name)) {
      this.pendingNames.add(name);
      if (this.isIdle) queueMicrotask(() => this.submitPendingNames());
      this.isIdle = false;
    }
    return this.results.get(name) ?? false;
  }

  private submitPendingNames(): void {
    const names = [...this.pendingNames];
    this.isIdle = names.length === 0;
    if (this.isIdle || !this.worker) return;
    this.timer = setTimeout(() => {
      this.stopWorker("This expression is too slow, so everything is shown.");
      this.onResults();
    }, MATCH_TIMEOUT_MS);
    this.worker.onmessage = ({ data }: MessageEvent<boolean[]>) => {
      clearTimeout(this.timer);
      if (this.results.size > MAX_CACHED_RESULTS) this.results.clear();
      names.forEach((name, index) => this.results.set(name, data[index]) && this.pendingNames.delete(name));
      this.onResults();
      this.submitPendingNames();
    };
    this.worker.postMessage({ pattern: this.text, names });
  }

  private stopWorker(errorMessage: string): void {
    clearTimeout(this.timer);
    this.worker?.terminate();
    this.pendingNames.clear();
    [this.worker, this.errorMessage, this.isIdle, this.results] = [undefined, errorMessage, false, new Map()];
  }
}
