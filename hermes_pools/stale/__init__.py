"""Facts that name something which their project has lost. engine.py decides; check.py adds what git knows."""
