"""The audit file (evenhand.toml)."""

from evenhand.config.audit import (
    DEFAULT_FILE,
    HELPERS,
    AuditConfig,
    DashboardConfig,
    FactorConfig,
    GateConfig,
    OperatorConfig,
    as_stored,
    load_audit,
    load_operator,
)
from evenhand.config.models import DEFAULT_LOCAL_MODEL, ModelConfig
from evenhand.config.outcomes import OutcomeConfig
from evenhand.config.tables import read_toml, validate, without_secrets
from evenhand.config.tools import ToolConfig, with_tools_read

__all__ = [
    "DEFAULT_FILE",
    "DEFAULT_LOCAL_MODEL",
    "HELPERS",
    "AuditConfig",
    "DashboardConfig",
    "FactorConfig",
    "GateConfig",
    "ModelConfig",
    "OperatorConfig",
    "OutcomeConfig",
    "ToolConfig",
    "as_stored",
    "load_audit",
    "load_operator",
    "read_toml",
    "validate",
    "with_tools_read",
    "without_secrets",
]
