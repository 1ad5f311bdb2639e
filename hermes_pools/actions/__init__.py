"""What a person or a model can do. Each action is whole, takes who is acting, and returns data."""
