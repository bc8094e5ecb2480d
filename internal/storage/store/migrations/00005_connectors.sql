-- +goose Up
CREATE TABLE connectors (
    name           TEXT PRIMARY KEY,
    setup          TEXT NOT NULL, -- JSON, without secrets
    sealed_secrets TEXT NOT NULL,
    sealed_sign_in TEXT NOT NULL, -- OAuth's client and tokens; empty until an admin has signed in
    created_at     BIGINT NOT NULL,
    pinned_at      BIGINT NOT NULL -- when its tools were first listed, which pins them
);

CREATE TABLE connector_tools (
    connector TEXT NOT NULL REFERENCES connectors (name),
    own_name  TEXT NOT NULL,        -- the connector's name for it
    name      TEXT NOT NULL UNIQUE, -- the name under which it is offered
    pinned    TEXT NOT NULL,        -- the definition that an admin has accepted; empty for a new tool
    latest    TEXT NOT NULL,        -- the definition as last listed; empty once the tool is gone
    rules     TEXT NOT NULL,        -- JSON: the admin's classes and prices
    PRIMARY KEY (connector, own_name)
);
