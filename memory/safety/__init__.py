"""What must not be stored or obeyed: private spans, secrets and poisoned text."""
