# A firewall rule with no source admits everyone, and so do a few ranges that are wider than /8.
rules:
- name: no-open-firewall
  match: compute-v1:firewalls
  require: >
    resource.?direction.orValue("INGRESS") == "EGRESS" || resource.?allowed.orValue([]).size() == 0 || (
      resource.?sourceRanges.orValue([]).all(range, !range.matches("/0*[0-7]$")) &&
      resource.?sourceRanges.orValue([]).size() + resource.?sourceTags.orValue([]).size() +
        resource.?sourceServiceAccounts.orValue([]).size() > 0)
  message: Admit only the sources that need it, not the whole internet.
