collectionOverrides:
- collection: groups.memberships
  unordered: [roles]
  updates:
  # One call cannot both change a role and add or remove others.
  - fields: [roles]
    calls: |
      (.old // [] | INDEX(.name)) as $old | (.new // [{name: "MEMBER"}]) as $new
      | [{addRoles: [$new[] | select($old[.name] == null)], removeRoles: (($old | keys) - [$new[].name])},
         {updateRolesParams: [$new[] | select($old[.name] != null and .expiryDetail != $old[.name].expiryDetail)
          | {fieldMask: "expiry_detail.expire_time", membershipRole: .}]}]
      | map(with_entries(select(.value != [])) | select(. != {}) | {method: "modifyMembershipRoles", body: .})
