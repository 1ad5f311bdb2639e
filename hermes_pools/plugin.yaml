name: hermes-pools
version: 0.2.0
description: A memory for each project, with its own budget and an archive, shared with your other coding agents and machines.
kind: standalone
license: MIT
requires_hermes: ">=0.17"
provides_hooks:
  - pre_gateway_dispatch
  - pre_llm_call
  - subagent_start
provides_middleware:
  - llm_execution
  - tool_execution
