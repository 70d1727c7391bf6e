# The id differs from the one that `harkback connect dsh` writes, as two rows with one id stop the host from starting.
- insert:
    - id: harkback-bundle
      name: dsh-harkback
