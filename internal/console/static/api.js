// Calls the gateway's API. The token lives in this tab's session storage and travels only in a header.

const TOKEN = "gateway.token";
const PAGE_SIZE = 500;

export const session = {
  token: () => sessionStorage.getItem(TOKEN),
  begin: (token) => sessionStorage.setItem(TOKEN, token),
  end: () => sessionStorage.removeItem(TOKEN),
};

/** A call that failed. Its status is 0 if there was no answer. */
export class ApiError extends Error {
  constructor(status, message, details = []) {
    super(message);
    this.status = status;
    this.faults = details.flatMap((detail) => detail.faults ?? []);
  }
}

/** A template tag that escapes each value as one segment of a URL. */
export function path(parts, ...values) {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

export const get = (route, signal, token = session.token()) => call(route, { signal }, token);

// It takes no signal: a write that has been sent goes on, whatever the page does.
export const post = (route, body) => call(route, { method: "POST", body: JSON.stringify(body) }, session.token());

async function call(route, options, token) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  let response, text;
  try {
    response = await fetch(`v1${route}`, { ...options, headers, cache: "no-store", redirect: "error" });
    text = await response.text();
  } catch {
    options.signal?.throwIfAborted();
    throw new ApiError(0, "The gateway does not answer.");
  }
  if (!response.ok) throw errorOf(response.status, text);
  return JSON.parse(text, keepLongNumbers);
}

function errorOf(status, text) {
  try {
    const { message, details } = JSON.parse(text).error;
    return new ApiError(status, message, details);
  } catch {
    return new ApiError(status, `The gateway, or a proxy before it, answered with status ${status}.`);
  }
}

// A JavaScript number would round a 64-bit id, and a diff would then show two equal values.
function keepLongNumbers(_key, value, context) {
  const rounded = Number.isInteger(value) && !Number.isSafeInteger(value);
  return rounded && context ? JSON.rawJSON(context.source) : value;
}

/** Reads a list a page at a time, for as long as wantsMore says so of the items so far. */
export async function getPages(route, field, signal, wantsMore = () => true) {
  const items = [];
  let pageToken = "";
  do {
    const page = await get(`${route}?${new URLSearchParams({ pageSize: PAGE_SIZE, pageToken })}`, signal);
    items.push(...(page[field] ?? []));
    pageToken = page.nextPageToken;
  } while (pageToken && wantsMore(items));
  return { items, more: Boolean(pageToken) };
}
