// Errors and warnings: the place, the cause and what to do.

import { h } from "./dom.js";
import { batched } from "./widgets.js";

const BATCH = 20;

function notice(tone, { code, resource, position, path, message, hint, call }) {
  const place = [position, path].filter(Boolean).join("  ");
  return h("div.notice", { "data-tone": code === "OPERATION_STOPPED" ? "warn" : tone },
    (resource || place || code) && h("p.where", resource && h("strong", resource), place && h("code", place), code && h("span.code", code)),
    h("p.message", message),
    hint && h("p.hint", h("strong", "Hint"), hint),
    call && h("p.call", [call.status, call.code, call.methodId, call.httpMethod, call.url].filter(Boolean).join("  ")));
}

const notices = (tone, list) => list?.length > 0 && h("div.notices", batched(list, (item) => notice(tone, item), BATCH));

export const faultsView = (faults) => notices("bad", faults);
export const warningsView = (warnings) => notices("warn", warnings);
export const errorView = (error) => faultsView(error.faults?.length ? error.faults : [{ message: error.message }]);
