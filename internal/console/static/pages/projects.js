import { get } from "../api.js";
import { h } from "../dom.js";
import { links } from "../links.js";
import { watch } from "../watch.js";
import { filteredTable } from "../widgets.js";
import { firstDeployment } from "./first.js";

const readProjects = async (signal) => (await get("/projects", signal)).projects ?? [];

/** Goes straight to the project if there is only one. */
export async function homePage({ signal }) {
  const projects = await readProjects(signal);
  if (projects.length !== 1) return projectsPage({ signal });
  location.replace(links.deployments(projects[0]));
}

export async function projectsPage({ signal }) {
  const list = filteredTable({
    label: "Filter projects",
    columns: { Project: (project) => h("a.name", { href: links.deployments(project) }, project) },
    text: (project) => project,
    none: firstDeployment(),
  });
  await watch(signal, async () => list.show(await readProjects(signal)));
  const field = h("input", { id: "project", required: true, placeholder: "project-id", pattern: "\\s*[a-z0-9][a-z0-9.:\\-]*\\s*" });
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = links.deployments(field.value.trim());
  };
  return [
    h("h1", "Projects"),
    list.element,
    h("form.toolbar", { onsubmit }, h("label.muted", { for: "project" }, "Open a project by its id"), field, h("button", "Open")),
  ];
}
