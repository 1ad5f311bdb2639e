name: hermes-pools
version: 0.1.0
description: A memory pool for each project, with its own budget, and a git bridge that carries memory to other machines.
kind: standalone
provides_hooks:
  - pre_gateway_dispatch
  - pre_llm_call
  - subagent_start
provides_middleware:
  - llm_execution
  - tool_execution
