"""Skills: made from what recurs, published to the hosts, and curated."""
