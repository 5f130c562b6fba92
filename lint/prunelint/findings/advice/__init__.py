"""What a finding tells its reader to do."""
