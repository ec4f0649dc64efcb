collectionOverrides:
# An authority's key goes with it, and its name can never be used again.
- collection: "*.caPools|*.certificateAuthorities"
  holdsData: true
