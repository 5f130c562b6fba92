"""What a desired state is: objects, owners, inventories and Flux's versions. It builds nothing."""
