"""Facts in and out: `import`, the Markdown export, and `edit`."""
