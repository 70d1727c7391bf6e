"""Sets a host up to use Harkback, checks that it works, and undoes it.

A host's file has two functions. `files(folder, home, chosen=...)` gives its settings files, where `chosen` says that a
variable named the folder. `probes(*files)` gives the checks of `harkback doctor`, by name.
"""
