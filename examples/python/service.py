"""A Cloud Run service with an account of its own."""

from typing import Any


def generate_config(context: Any) -> dict[str, Any]:
    properties = context.properties
    name = f"{context.env['deployment']}-{context.env['name']}"
    account_name = f"{name}-sa"

    account = {
        "name": account_name,
        "type": "gcp-types/iam-v1:projects.serviceAccounts",
        "properties": {"accountId": account_name, "displayName": f"Runs {name}"},
    }

    container = {"image": properties["image"]}
    if properties["variables"]:
        container["env"] = [{"name": key, "value": value} for key, value in properties["variables"].items()]

    service: dict[str, Any] = {
        "name": name,
        "type": "gcp-types/run-v2:projects.locations.services",
        "properties": {
            "location": properties["region"],
            "template": {"serviceAccount": f"$(ref.{account_name}.email)", "containers": [container]},
        },
    }
    if properties["invokers"]:
        binding = {"role": "roles/run.invoker", "members": properties["invokers"]}
        service["accessControl"] = {"gcpIamPolicy": {"bindings": [binding]}}

    return {"resources": [account, service], "outputs": [{"name": "url", "value": f"$(ref.{name}.uri)"}]}
