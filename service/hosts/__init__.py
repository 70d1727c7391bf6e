"""What the service does with the events of each host.

A host's file has a class `Adapter(host, background, intake)`, whose `endpoints()` the service serves.
"""
