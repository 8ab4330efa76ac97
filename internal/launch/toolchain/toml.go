package toolchain

import (
	"maps"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/skillhold/skillhold/internal/read/login"
)

// A tomlValue is a table, a list or a scalar, as the TOML library gives it.
type tomlValue = any

// Table is a TOML file of settings, or a table in one.
type Table map[string]tomlValue

func parseTOML(data []byte) Table {
	var settings Table
	if data == nil || toml.Unmarshal(data, &settings) != nil {
		return nil
	}
	return settings
}

// CargoSettings returns the user's own configuration of cargo, or nil.
func (u User) CargoSettings() Table { return parseTOML(u.settings(cargoFile)) }

// CargoCredentials returns the user's tokens for cargo, or nil.
func (u User) CargoCredentials() Table {
	return parseTOML(ReadSettings(u.First("$CARGO_HOME/credentials", "$CARGO_HOME/credentials.toml")))
}

// UvSettings returns the user's own configuration of uv, or nil.
func (u User) UvSettings() Table { return parseTOML(u.settings(uvFile)) }

// Table returns the table below some keys, or nil.
func (t Table) Table(keys ...string) Table {
	for _, key := range keys {
		t, _ = t[key].(map[string]tomlValue)
	}
	return t
}

// Tables returns the tables in the list under a key.
func (t Table) Tables(key string) (tables []Table) {
	list, _ := t[key].([]tomlValue)
	for _, item := range list {
		if table, ok := item.(map[string]tomlValue); ok {
			tables = append(tables, table)
		}
	}
	return tables
}

// Text returns the string under a key, or "".
func (t Table) Text(key string) string {
	text, _ := t[key].(string)
	return text
}

// withoutSecrets writes settings again, less some tables and whatever is a login by its name or its value.
func withoutSecrets(settings Table, tables ...string) string {
	if len(settings) == 0 {
		return ""
	}
	maps.DeleteFunc(settings, func(key string, _ tomlValue) bool { return slices.Contains(tables, key) })
	dropSecrets(settings)
	text, _ := toml.Marshal(settings) // it came from TOML
	return string(text)
}

func dropSecrets(table Table) {
	for key, value := range table {
		switch value := value.(type) {
		case map[string]tomlValue:
			dropSecrets(value)
		case []tomlValue:
			isSecret := login.IsName(key)
			for i := range value {
				item := Table{"item": value[i]}
				dropSecrets(item)
				value[i], isSecret = item["item"], isSecret || len(item) == 0
			}
			if isSecret {
				delete(table, key)
			}
		case string:
			public := login.WithoutUsers(value)
			table[key] = public
			if login.IsName(key) || login.IsIn(public) {
				delete(table, key)
			}
		}
	}
}
