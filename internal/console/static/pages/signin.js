import { get, session } from "../api.js";
import { h } from "../dom.js";

export function signInPage(expired, onSignedIn) {
  // The field has no name, so no submission of the form could carry the token.
  const field = h("input", { id: "token", type: "password", autocomplete: "off", required: true, autofocus: true });
  const problem = h("p.problem", { role: "alert" }, expired && "Your token is no longer accepted. Sign in again.");
  const onsubmit = async (event) => {
    event.preventDefault();
    const token = field.value.trim().replace(/^Bearer\s+/i, "");
    problem.textContent = await refusalOf(token);
    if (problem.textContent) return field.select();
    session.begin(token);
    onSignedIn();
  };
  return h("form.card.sign-in", { onsubmit },
    h("h1", "Sign in"),
    h("p.muted", "The console shows what your token may see. An editor's token can also approve and apply plans."),
    h("label", { for: "token" }, "Token"), field, problem,
    h("button.primary", "Sign in"),
    h("p.muted.small", "Paste the gateway's token, or the output of ", h("code", "gcloud auth print-access-token"),
      ". It stays in this tab until you close it."));
}

async function refusalOf(token) {
  if (!/^[ -~]+$/.test(token)) return "A token has only ASCII letters, digits and punctuation. Copy it again.";
  try {
    await get("/whoami", undefined, token);
    return "";
  } catch (error) {
    return error.status === 401 ? "The gateway does not accept this token." : error.message;
  }
}
