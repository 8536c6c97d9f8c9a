"""Regular Clos fabrics of one to three tiers."""
