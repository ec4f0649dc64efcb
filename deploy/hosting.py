"""Hosts the gateway on Cloud Run, with its state in Cloud SQL."""

import base64
import json
from typing import Any

Resource = dict[str, Any]

APIS = ["cloudresourcemanager", "iam", "iamcredentials", "run", "secretmanager", "sqladmin"]
MEMBER = "serviceAccount:$(ref.account.email)"


def generate_config(context: Any) -> dict[str, Any]:
    name, project, settings = context.env["deployment"], context.env["project"], context.properties
    access = access_with_deployers(name, settings)
    needs = [
        *(api(f"{short}-api", project, short) for short in APIS),
        *account(name, project, settings),
        *(made for managed in sorted(settings["roles"]) for made in deployer(name, project, managed, access, settings)),
        *database(name, settings),
        *access_file(name, access),
    ]
    return {
        "resources": [*needs, service(name, settings, after=[need["name"] for need in needs])],
        "outputs": [
            {"name": "url", "value": "$(ref.service.uri)"},
            {"name": "account", "value": "$(ref.account.email)"},
        ],
    }


def resource(name: str, type_name: str, properties: dict[str, Any], *after: str) -> Resource:
    return {"name": name, "type": type_name, "properties": properties, "metadata": {"dependsOn": list(after)}}


def api(name: str, project: str, short: str) -> Resource:
    properties = {"consumerId": f"project:{project}", "serviceName": f"{short}.googleapis.com"}
    return resource(name, "deploymentmanager.v2.virtual.enableService", properties)


def grant(project: str, role: str, member: str, *after: str) -> Resource:
    return resource(
        f"{project}-{role}".replace("/", "-").replace(".", "-"),
        "gcp-types/cloudresourcemanager-v1:virtual.projects.iamMemberBinding",
        {"resource": project, "role": role, "member": member},
        "cloudresourcemanager-api",
        *after,
    )


def account(name: str, project: str, settings: dict[str, Any]) -> list[Resource]:
    password = f"projects/{project}/secrets/{settings['passwordSecret']}"
    return [
        resource("account", "gcp-types/iam-v1:projects.serviceAccounts", {"accountId": name}, "iam-api"),
        resource(
            "reads-password",
            "gcp-types/secretmanager-v1:virtual.projects.secrets.iamMemberBinding",
            {"resource": password, "role": "roles/secretmanager.secretAccessor", "member": MEMBER},
        ),
        {**grant(project, "roles/cloudsql.client", MEMBER), "name": "reaches-database"},
    ]


def deployer_address(name: str, project: str) -> str:
    domain = ".".join(reversed(project.split(":")))  # Old ids begin with a domain and a colon.
    return f"{name}-deployer@{domain}.iam.gserviceaccount.com"


def access_with_deployers(name: str, settings: dict[str, Any]) -> dict[str, Any]:
    projects = dict(settings["access"].get("projects", {}))
    for managed in settings["roles"]:
        projects[managed] = {"actAs": deployer_address(name, managed), **projects.get(managed, {})}
    return {**settings["access"], "projects": projects}


def deployer(name: str, host: str, project: str, access: dict[str, Any], settings: dict[str, Any]) -> list[Resource]:
    """The account that the gateway acts as in a project. It is made here unless the access file names another."""
    address = access["projects"][project]["actAs"]
    # Google counts an account's calls against the account's own project.
    made = [
        api(f"{project}-{short}-api", project, short) for short in ["cloudresourcemanager", "iam"] if project != host
    ]
    if address == deployer_address(name, project):
        properties = {"accountId": f"{name}-deployer", "project": project}
        apis = [enabled["name"] for enabled in made]
        made.append(
            resource(f"{project}-deployer", "gcp-types/iam-v1:projects.serviceAccounts", properties, "iam-api", *apis)
        )
    after = [need["name"] for need in made]
    impersonation = {
        "resource": f"projects/{project}/serviceAccounts/{address}",
        "role": "roles/iam.serviceAccountTokenCreator",
        "member": MEMBER,
    }
    binding = "gcp-types/iam-v1:virtual.projects.serviceAccounts.iamMemberBinding"
    roles = sorted({"roles/browser", *settings["roles"][project]})
    return [
        *made,
        resource(f"{project}-impersonation", binding, impersonation, "iam-api", *after),
        *(grant(project, role, f"serviceAccount:{address}", *after) for role in roles),
    ]


def database(name: str, settings: dict[str, Any]) -> list[Resource]:
    instance = {
        "name": name,
        "region": settings["region"],
        "databaseVersion": "POSTGRES_17",
        "settings": {
            "edition": "ENTERPRISE",  # The default edition has no custom tiers.
            "tier": settings["databaseTier"],
            "availabilityType": "REGIONAL" if settings["highAvailability"] else "ZONAL",
            "deletionProtectionEnabled": True,
            "connectorEnforcement": "REQUIRED",
            "backupConfiguration": {
                "enabled": True,
                "pointInTimeRecoveryEnabled": True,
                "backupRetentionSettings": {"retainedBackups": 30},
            },
        },
    }
    within = {"instance": "$(ref.instance.name)", "name": "gateway"}
    password = f"$(secret.{settings['passwordSecret']}/versions/{settings['passwordVersion']})"
    return [
        resource("instance", "gcp-types/sqladmin-v1:instances", instance, "sqladmin-api"),
        resource("user", "gcp-types/sqladmin-v1:users", {**within, "password": password}),
        # PostgreSQL drops a user only after the tables that it owns.
        resource("database", "gcp-types/sqladmin-v1:databases", within, "user"),
    ]


def access_file(name: str, access: dict[str, Any]) -> list[Resource]:
    secret = resource(
        "access",
        "gcp-types/secretmanager-v1:projects.secrets",
        {"secretId": f"{name}-access", "replication": {"automatic": {}}},
        "secretmanager-api",
    )
    reader = {"role": "roles/secretmanager.secretAccessor", "members": [MEMBER]}
    content = json.dumps(access, sort_keys=True).encode()
    return [
        {**secret, "accessControl": {"gcpIamPolicy": {"bindings": [reader]}}},
        {
            "name": "access-version",
            "action": "gcp-types/secretmanager-v1:secretmanager.projects.secrets.addVersion",
            "properties": {"parent": "$(ref.access.name)", "payload": {"data": base64.b64encode(content).decode()}},
        },
    ]


def service(name: str, settings: dict[str, Any], after: list[str]) -> Resource:
    connection = "$(ref.instance.connectionName)"
    password = {"secret": settings["passwordSecret"], "version": str(settings["passwordVersion"])}
    memory = settings["memoryGiB"]
    container = {
        "image": settings["image"],
        # Operations run between requests too. Cloud Run wants a processor for each 4 GiB.
        "resources": {"cpuIdle": False, "limits": {"cpu": str(max(1, memory // 4)), "memory": f"{memory}Gi"}},
        "env": [
            # The gateway would choose the same, if it can read the instance's limit.
            {"name": "GOMEMLIMIT", "value": f"{memory * 1024 * 9 // 10}MiB"},
            {"name": "GATEWAY_STATE", "value": f"postgres://gateway@/gateway?host=/cloudsql/{connection}"},
            {"name": "PGPASSWORD", "valueSource": {"secretKeyRef": password}},
            {"name": "GATEWAY_ACCESS", "value": "/etc/gateway/access.json"},
            {"name": "GATEWAY_RETENTION", "value": settings["retention"]},
        ],
        "volumeMounts": [
            {"name": "cloudsql", "mountPath": "/cloudsql"},
            {"name": "access", "mountPath": "/etc/gateway"},
        ],
    }
    template = {
        "serviceAccount": "$(ref.account.email)",
        # Templates are confined with seccomp, and this generation has all of Linux's system calls.
        "executionEnvironment": "EXECUTION_ENVIRONMENT_GEN2",
        "scaling": {"minInstanceCount": settings["minInstances"], "maxInstanceCount": settings["maxInstances"]},
        # The access file is read at start, so a new version needs a new revision.
        "annotations": {"access-version": "$(ref.access-version.name)"},
        "containers": [container],
        "volumes": [
            {"name": "cloudsql", "cloudSqlInstance": {"instances": [connection]}},
            {
                "name": "access",
                "secret": {"secret": f"{name}-access", "items": [{"path": "access.json", "version": "latest"}]},
            },
        ],
    }
    # The gateway checks its callers itself: gcloud sends no token that Cloud Run's own check accepts.
    properties = {"serviceId": name, "location": settings["region"], "invokerIamDisabled": True, "template": template}
    return resource("service", "gcp-types/run-v2:projects.locations.services", properties, *after)
