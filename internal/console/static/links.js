// The console's addresses. They are fragments, so they can be shared and the server never sees them.

import { path } from "./api.js";

const withQuery = (address, query) => (query ? `${address}?${new URLSearchParams(query)}` : address);

export const links = {
  projects: () => "#/projects",
  deployments: (project) => path`#/projects/${project}`,
  deployment: (project, name, tab = "graph", query = undefined) =>
    withQuery(path`#/projects/${project}/deployments/${name}/${tab}`, query),
  resource: (project, name, resource) => links.deployment(project, name, "graph", { resource }),
  operation: (project, name) => path`#/projects/${project}/operations/${name}`,
  plan: (project, name, id) => path`#/projects/${project}/deployments/${name}/plans/${id}`,
  review: (query) => withQuery("#/review", query),
  estate: () => "#/estate",
  owners: () => "#/estate/owners",
  providers: (project) => path`#/projects/${project}/types`,
  provider: (project, provider) => path`#/projects/${project}/types/${provider}`,
  type: (project, provider, collection) => path`#/projects/${project}/types/${provider}/${collection}`,
};

/** Splits the current address into its decoded segments and its query. */
export function currentAddress() {
  const [route, query] = location.hash.slice(1).split("?");
  return { segments: route.split("/").filter(Boolean).map(decodeURIComponent), query: new URLSearchParams(query) };
}

/** Notes a choice, such as a filter, in the current address, so that it is there after Back, a reload or in a shared link. */
export function remember(key, value) {
  const { query } = currentAddress();
  if (value) query.set(key, value);
  else query.delete(key);
  history.replaceState(null, "", withQuery(location.hash.split("?")[0] || "#/", query.size > 0 && query));
}

/** Opens the current address afresh. */
export const reopen = () => dispatchEvent(new HashChangeEvent("hashchange"));
