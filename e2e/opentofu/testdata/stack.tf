terraform {
  required_providers {
    google = { source = "registry.terraform.io/hashicorp/google" }
  }
}

variable "sandbox" {}
variable "release" { default = "one" }

provider "google" {
  project       = "demo"
  region        = "us-central1"
  access_token  = "sandbox"
  poll_interval = "100ms"

  cloud_run_custom_endpoint        = "${var.sandbox}/us-central1-run.googleapis.com/"
  cloud_run_v2_custom_endpoint     = "${var.sandbox}/run.googleapis.com/v2/"
  compute_custom_endpoint          = "${var.sandbox}/compute.googleapis.com/compute/v1/"
  iam_custom_endpoint              = "${var.sandbox}/iam.googleapis.com/v1/"
  iam_beta_custom_endpoint         = "${var.sandbox}/iam.googleapis.com/v1/"
  pubsub_custom_endpoint           = "${var.sandbox}/pubsub.googleapis.com/v1/"
  resource_manager_custom_endpoint = "${var.sandbox}/cloudresourcemanager.googleapis.com/v1/"
  secret_manager_custom_endpoint   = "${var.sandbox}/secretmanager.googleapis.com/v1/"
  storage_custom_endpoint          = "${var.sandbox}/storage.googleapis.com/storage/v1/"
}

resource "google_service_account" "web" {
  account_id = "web-runner"
}

resource "google_cloud_run_v2_service" "web" {
  name                = "web"
  location            = "us-central1"
  deletion_protection = false
  scaling {
    max_instance_count = 5
  }
  template {
    service_account = google_service_account.web.email
    containers {
      image = "gcr.io/cloudrun/hello:${var.release}"
    }
  }
}

resource "google_cloud_run_v2_service_iam_member" "public" {
  name     = google_cloud_run_v2_service.web.name
  location = "us-central1"
  role     = "roles/run.invoker"
  member   = "allUsers"
}

resource "google_cloud_run_v2_job" "nightly" {
  name                = "nightly"
  location            = "us-central1"
  deletion_protection = false
  template {
    template {
      max_retries = 0
      containers {
        image = "gcr.io/cloudrun/job:${var.release}"
      }
    }
  }
}

resource "google_cloud_run_service" "knative" {
  name     = "knative"
  location = "us-central1"
  template {
    spec {
      containers {
        image = "gcr.io/cloudrun/hello:${var.release}"
      }
    }
  }
}

resource "google_compute_network" "net" {
  name                    = "net"
  auto_create_subnetworks = false
}

resource "google_compute_firewall" "ssh" {
  name          = "ssh"
  network       = google_compute_network.net.id
  source_ranges = ["10.0.0.0/8"]
  description   = var.release
  allow {
    protocol = "tcp"
    ports    = ["22"]
  }
}

resource "google_pubsub_topic" "events" {
  name   = "events"
  labels = { release = var.release }
}

resource "google_pubsub_subscription" "worker" {
  name  = "worker"
  topic = google_pubsub_topic.events.id
}

resource "google_storage_bucket" "logs" {
  name     = "demo-logs"
  location = "US"
  labels   = { release = var.release }
}

resource "google_secret_manager_secret" "key" {
  secret_id = "key"
  replication {
    auto {}
  }
}

resource "google_secret_manager_secret_version" "key" {
  secret      = google_secret_manager_secret.key.id
  secret_data = var.release
}
