// Starts the console: signs in, then shows the page that the address names.

import { ApiError, get, session } from "./api.js";
import { fill, h } from "./dom.js";
import { errorView } from "./faults.js";
import { refreshTimes } from "./format.js";
import { currentAddress, links } from "./links.js";
import { deploymentPage } from "./pages/deployment.js";
import { deploymentsPage } from "./pages/deployments.js";
import { estatePage } from "./pages/estate.js";
import { operationPage } from "./pages/operation.js";
import { ownersPage } from "./pages/owners.js";
import { homePage, projectsPage } from "./pages/projects.js";
import { reviewPage } from "./pages/review.js";
import { savedPlanPage } from "./pages/saved.js";
import { signInPage } from "./pages/signin.js";
import { typePage } from "./pages/type.js";
import { collectionsPage, providersPage } from "./pages/types.js";
import { rest, showTrouble, warnIfSlow } from "./watch.js";
import { navLink } from "./widgets.js";

// A page takes the route's ":" parts, with the query and a signal that ends with the visit.
const ROUTES = [
  ["", homePage],
  ["estate", estatePage],
  ["estate/owners", ownersPage],
  ["review", reviewPage],
  ["projects", projectsPage],
  ["projects/:project", deploymentsPage],
  ["projects/:project/deployments/:name", deploymentPage],
  ["projects/:project/deployments/:name/:tab", deploymentPage],
  ["projects/:project/deployments/:name/plans/:id", savedPlanPage],
  ["projects/:project/operations/:name", operationPage],
  ["projects/:project/types", providersPage],
  ["projects/:project/types/:provider", collectionsPage],
  ["projects/:project/types/:provider/:collection", typePage],
];
const THEME = "gateway.theme";

const main = document.querySelector("main");
const byId = (id) => document.getElementById(id);
let visit = new AbortController();
let caller;

function match(segments) {
  for (const [pattern, page] of ROUTES) {
    const parts = pattern.split("/").filter(Boolean);
    if (parts.length !== segments.length) continue;
    if (!parts.every((part, i) => part.startsWith(":") || part === segments[i])) continue;
    const named = parts.flatMap((part, i) => (part.startsWith(":") ? [[part.slice(1), segments[i]]] : []));
    return { page, parameters: Object.fromEntries(named) };
  }
  throw new ApiError(404, "The console has no such page.");
}

/** Ends all that the page before was doing. */
function newVisit() {
  visit.abort();
  visit = new AbortController();
  return visit.signal;
}

function navigate() {
  main.setAttribute("aria-busy", "true");
  load(newVisit());
}

async function load(signal, shownFailure) {
  try {
    const content = await warnIfSlow(openPage(signal), signal);
    if (!signal.aborted) show(content);
  } catch (error) {
    if (signal.aborted) return;
    const next = newVisit();
    if (error.status === 401) return show(signOut());
    if (error.message !== shownFailure) show(failurePage(error));
    showTrouble(isOutage(error) ? "The gateway is not available. This page will load when it is back." : "");
    const mayBeMade = error.status === 404 && currentAddress().segments[2] === "deployments";
    if (!isOutage(error) && !mayBeMade) return;
    await rest([next]);
    if (!next.aborted) load(next, error.message);
  }
}

const isOutage = ({ status }) => status === 0 || status === 429 || status >= 502;

async function openPage(signal) {
  caller ??= await get("/whoami", signal);
  const { segments, query } = currentAddress();
  const { page, parameters } = match(segments);
  showHeader(parameters.project, sectionOf(segments));
  return page({ ...parameters, query, signal });
}

function show(content) {
  // Where the new page has the control that was in use, such as a tab, the keyboard stays on it.
  const focused = document.activeElement?.id;
  fill(main, content).removeAttribute("aria-busy");
  showTrouble("");
  document.title = [main.querySelector("h1")?.textContent, "DM Gateway"].filter(Boolean).join(" · ");
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? byId(focused) ?? main).focus({ preventScroll: true });
}

function sectionOf(segments) {
  if (segments[4] === "plans") return "review";
  return segments[2] === "types" ? "types" : segments[0];
}

function showHeader(project, section) {
  fill(byId("sections"), project && [
    h("a.project", { href: links.projects(), title: "Choose another project" }, project),
    navLink("Deployments", links.deployments(project), section === "projects"),
    navLink("Types", links.providers(project), section === "types"),
  ], caller && [
    !project && navLink("Projects", links.projects(), section === "projects"),
    navLink("Estate", links.estate(), section === "estate"),
    navLink("Review", links.review(), section === "review"),
  ]);
  const leave = () => {
    session.end();
    caller = undefined;
    navigate();
  };
  fill(byId("account"), session.token() && [
    h("span.muted", caller.name),
    h("button.quiet", { id: "sign-out", type: "button", onclick: leave }, "Sign out"),
  ]);
}

function signOut() {
  const expired = Boolean(session.token());
  session.end();
  caller = undefined;
  showHeader();
  return signInPage(expired, navigate);
}

function failurePage(error) {
  const titles = { 403: "Not allowed", 404: "Not found" };
  return [
    h("h1", titles[error.status] ?? "This page did not load"),
    errorView(error),
    h("p.toolbar", h("button", { type: "button", onclick: navigate }, "Try again"), h("a", { href: links.projects() }, "All projects")),
  ];
}

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  // Choosing the system's own theme goes back to following the system.
  root.dataset.theme = chosen === system ? "" : chosen;
  localStorage.setItem(THEME, root.dataset.theme);
}

function focusFilter(event) {
  const filter = main.querySelector("input[type=search]");
  if (event.key !== "/" || !filter || event.target.matches("input, select")) return;
  event.preventDefault();
  filter.select();
}

document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
byId("theme").addEventListener("click", switchTheme);
byId("skip").addEventListener("click", () => main.focus());
addEventListener("keydown", focusFilter);
addEventListener("hashchange", navigate);
addEventListener("signedout", navigate);
setInterval(refreshTimes, 10_000);
navigate();
