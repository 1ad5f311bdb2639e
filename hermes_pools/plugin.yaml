name: hermes-pools
version: 0.4.0
description: A memory for each project, with its own budget and an archive, shared with your other coding agents and machines.
kind: standalone
license: MIT
requires_hermes: ">=0.17"
python_dependencies:
  - "jsonschema>=4.18,<5"
  - "markdown-it-py>=3,<5"
  - "mcp>=1.26,<3"
  - "pathspec>=0.12,<2"
  - "pydantic>=2.12,<3"
  - "rich>=13.7,<16"
  - "ruamel.yaml>=0.18,<0.20"
  - "tomli-w>=1,<2"
  - "tomlkit>=0.13,<1"
provides_hooks:
  - pre_gateway_dispatch
  - pre_llm_call
  - subagent_start
  - transform_llm_output
provides_middleware:
  - llm_execution
  - tool_execution
