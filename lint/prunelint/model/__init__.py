"""The records of a desired state: objects, owners, inventories and versions. It builds nothing."""
