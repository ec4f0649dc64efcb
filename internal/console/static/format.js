// Words for numbers, times and values.

import { h } from "./dom.js";

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export function duration(ms) {
  if (ms < 999.5) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** How long an operation or step took, or "" if it has not run to its end. */
export const took = ({ started, ended }) => (started && ended ? duration(Date.parse(ended) - Date.parse(started)) : "");

export const fullTime = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });

function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${count(minutes, "minute")} ago`;
  if (minutes < 24 * 60) return `${count(Math.floor(minutes / 60), "hour")} ago`;
  return `${count(Math.floor(minutes / (24 * 60)), "day")} ago`;
}

export const timeView = (time) => time && h("time", { datetime: time, title: fullTime(time) }, ago(time));

export function refreshTimes() {
  for (const element of document.querySelectorAll("time")) element.textContent = ago(element.dateTime);
}

/** The provider and collection in "PROJECT/provider:collection"; neither for a legacy type's name. */
export const splitType = (type) => type.match(/^[^/]+\/(?<provider>[^:]+):(?<collection>.+)$/)?.groups ?? {};

/** "gcp-types/run-v2:projects.locations.services" gives "run-v2 services". */
export function shortType(type = "") {
  const { provider, collection } = splitType(type);
  return provider ? `${provider} ${collection.split(".").at(-1)}` : type;
}

const isNested = (value) => typeof value === "object" && value !== null && !JSON.isRawJSON?.(value) && Object.keys(value).length > 0;

/** A JSON value as lines of YAML. Strings keep their quotes, so that "1" and 1 differ. */
export function yamlLines(value) {
  if (!isNested(value)) return [JSON.stringify(value)];
  if (Array.isArray(value)) {
    return value.flatMap((item) => yamlLines(item).map((line, i) => (i ? "  " : "- ") + line));
  }
  return Object.entries(value).flatMap(([name, child]) => {
    const key = /^[\w./-]+$/.test(name) ? name : JSON.stringify(name);
    const lines = yamlLines(child);
    return isNested(child) ? [`${key}:`, ...lines.map((line) => `  ${line}`)] : [`${key}: ${lines[0]}`];
  });
}

export const yamlText = (value) => yamlLines(value).join("\n");
