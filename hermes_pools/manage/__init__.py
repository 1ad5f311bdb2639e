"""What the owner does with the memory. Each action is whole, takes who is acting, and returns data."""
