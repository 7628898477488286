"""What every route shares: reading requests, guarding them, and writing answers."""
