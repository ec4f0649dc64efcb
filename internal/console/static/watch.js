// Keeps a page up to date.

const BUSY_MS = 400;
const IDLE_MS = 2000;
// However slow the answers, a page spends at most a quarter of its time asking.
const REST_PER_WORK = 3;

/**
 * Calls refresh now, and then for as long as the page is open and visible. It returns "busy" to be
 * called again soon, or "done" to end. A later failure is shown in a banner, and tried again.
 */
export async function watch(signal, refresh) {
  const first = await refresh();
  repeat(signal, refresh, first);
}

async function repeat(signal, refresh, pace) {
  const banner = document.getElementById("trouble");
  let took = 0;
  while (pace !== "done") {
    const rest = Math.max(pace === "busy" ? BUSY_MS : IDLE_MS, took * REST_PER_WORK);
    await new Promise((resolve) => setTimeout(resolve, rest));
    if (signal.aborted) return;
    if (document.hidden) continue;
    const started = performance.now();
    try {
      pace = await refresh();
      took = performance.now() - started;
      banner.textContent = "";
    } catch (error) {
      if (signal.aborted) return;
      if (error.status === 401) return dispatchEvent(new Event("signedout"));
      banner.textContent = `This page may be out of date. ${error.message}`;
      pace = "idle";
    }
  }
}
