"""Which entries name something that their project has lost, told without git. `actions/check` asks git."""
