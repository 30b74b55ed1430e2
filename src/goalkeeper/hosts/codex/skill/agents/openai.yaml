# Only the user may give this command, so it takes up no room in the model's context.
policy:
  allow_implicit_invocation: false
