// What a new user sees: a config, and a command that deploys it as pasted.

import { session } from "../api.js";
import { fill, h } from "../dom.js";
import { empty, snippet } from "../widgets.js";

// It costs nothing, and nobody else can reach it.
const CONFIG = `resources:
- name: first-topic
  type: gcp-types/pubsub-v1:projects.topics
- name: first-subscription
  type: gcp-types/pubsub-v1:projects.subscriptions
  properties:
    topic: $(ref.first-topic.name)
outputs:
- name: topic
  value: $(ref.first-topic.name)`;

const ANY_PROJECT = "my-project";

function commands(project) {
  // The project and the path come from the address, which anyone may have written, and this is a command to paste.
  const word = (text) => (/^[\w.:/-]+$/.test(text) ? text : `'${text.replaceAll("'", "%27")}'`);
  const server = (location.origin + location.pathname).replace(/\/$/, "");
  return `cat > first-deployment.yaml <<'EOF'
${CONFIG}
EOF
gateway apply first-deployment.yaml --deployment first --yes \\
  --server ${word(server)} --project ${/^[a-z0-9][a-z0-9.:-]*$/.test(project) ? project : ANY_PROJECT}
`;
}

/** With no project, the user is asked for one. */
export function firstDeployment(project) {
  const command = h("div", snippet(commands(project ?? ANY_PROJECT)));
  const oninput = ({ target }) => fill(command, snippet(commands(target.value.trim())));
  return empty("No deployments yet",
    h("p", "Paste this into a shell that has ", h("code", "gateway"), " on its PATH. It deploys a Pub/Sub topic and a subscription, which will appear here."),
    session.token() && h("p", "It signs in with ", h("code", "GATEWAY_TOKEN"), " if that is set, and otherwise with your Google credentials."),
    !project && h("p", h("label", "Deploy to the project ", h("input", { id: "first-project", value: ANY_PROJECT, oninput }))),
    command);
}
