resources:
# Key rings and keys stay when their deployment is deleted.
- name: example-key-ring
  type: gcp-types/cloudkms-v1:projects.locations.keyRings
  properties:
    location: us-central1
- name: example-key
  type: gcp-types/cloudkms-v1:projects.locations.keyRings.cryptoKeys
  properties:
    parent: $(ref.example-key-ring.name)
    purpose: ENCRYPT_DECRYPT
---
resources:
# Key rings and keys stay when their deployment is deleted.
- name: example-key-ring
  type: gcp-types/cloudkms-v1:projects.locations.keyRings
  properties:
    location: us-central1
