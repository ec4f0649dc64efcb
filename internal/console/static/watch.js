// Keeps a page up to date, and says in a banner when it may not be.

const BUSY_MS = 400;
const IDLE_MS = 2000;
const SLOW_MS = 4000;
// While the answers are slow, a page spends a quarter of its time asking.
const REST_PER_WORK = 3;
const MAX_REST_MS = 15_000;

export function showTrouble(text) {
  const banner = document.getElementById("trouble");
  // A screen reader would say the same text again.
  if (banner.textContent !== text) banner.textContent = text;
}

/** Waits for work, and shows the banner if that takes long. A gateway that is paused gives no error, only silence. */
export async function warnIfSlow(work, signal) {
  const timer = setTimeout(() => signal.aborted || showTrouble("This page may be out of date. The gateway is slow to answer."), SLOW_MS);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
  }
}

/** Resolves after a while, or sooner if one of the signals aborts or the tab comes back into view. While it is hidden, never. */
export function rest(signals, ms = IDLE_MS) {
  const cut = AbortSignal.any(signals);
  return new Promise((resolve) => {
    if (cut.aborted) return resolve();
    const wake = () => {
      if (document.hidden && !cut.aborted) return;
      clearTimeout(timer);
      document.removeEventListener("visibilitychange", wake);
      cut.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    document.addEventListener("visibilitychange", wake);
    cut.addEventListener("abort", wake);
  });
}

/**
 * Calls refresh now, and then for as long as the page is open and visible. It returns "busy" to be
 * called again soon, or "done" to end. A later failure is shown in the banner, and tried again.
 * The result is a function that brings the next call forward.
 */
export async function watch(signal, refresh) {
  let hurry = new AbortController();

  async function repeat(pace) {
    let took = [0, 0];
    while (pace !== "done") {
      // One slow answer, such as the one that ends a pause, is no reason to ask less often.
      const forLoad = Math.min(Math.min(...took) * REST_PER_WORK, MAX_REST_MS);
      await rest([signal, hurry.signal], Math.max(pace === "busy" ? BUSY_MS : IDLE_MS, forLoad));
      if (signal.aborted) return;
      hurry = new AbortController();
      const started = performance.now();
      try {
        pace = await warnIfSlow(refresh(), signal);
        took = [took[1], performance.now() - started];
        showTrouble("");
      } catch (error) {
        if (signal.aborted) return;
        if (error.status === 401) return dispatchEvent(new Event("signedout"));
        showTrouble(`This page may be out of date. ${error.message}`);
        pace = "idle";
      }
    }
  }

  repeat(await refresh());
  return () => hurry.abort();
}
