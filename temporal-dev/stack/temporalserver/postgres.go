package temporalserver

import (
	"fmt"
	"io"

	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence"
	"go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/postgresql"
	"go.temporal.io/server/common/resolver"
	"go.temporal.io/server/schema"
	versions "go.temporal.io/server/schema/postgresql/v12"
)

// postgresUser is the role as which the server connects, without a password.
const postgresUser = "temporal"

var schemaVersions = map[string]string{defaultStore: versions.Version, visibilityStore: versions.VisibilityVersion}

// openPostgres creates a store's database, with Temporal's own schema, unless an earlier server has.
func openPostgres(address, store string) (*config.SQL, error) {
	server := config.SQL{PluginName: postgresql.PluginName, ConnectAddr: address, ConnectProtocol: "tcp", User: postgresUser, MaxConns: 8, MaxIdleConns: 8}
	database := server
	database.DatabaseName = store
	err := administer(&server, func(db sqlplugin.AdminDB) error { return db.CreateDatabase(store) })
	if err == nil {
		err = administer(&database, func(db sqlplugin.AdminDB) error { return loadSchema(db, store) })
	}
	if err != nil {
		return nil, fmt.Errorf("prepare database %s in PostgreSQL at %s: %w", store, address, err)
	}
	return &database, nil
}

func administer(database *config.SQL, do func(sqlplugin.AdminDB) error) error {
	db, err := sql.NewSQLAdminDB(sqlplugin.DbKindUnknown, database, resolver.NewNoopResolver(), log.NewNoopLogger(), metrics.NoopMetricsHandler)
	if err != nil {
		return err
	}
	defer db.Close()
	return do(db)
}

func loadSchema(db sqlplugin.AdminDB, store string) error {
	if _, err := db.ReadSchemaVersion(store); err == nil {
		return nil
	}
	file, err := schema.Assets().Open("postgresql/v12/" + store + "/schema.sql")
	if err != nil {
		return err
	}
	defer file.Close()
	statements, err := persistence.LoadAndSplitQueryFromReaders([]io.Reader{file})
	if err != nil {
		return err
	}
	for _, statement := range statements {
		if err := db.Exec(statement); err != nil {
			return err
		}
	}
	if err := db.CreateSchemaVersionTables(); err != nil {
		return err
	}
	return db.UpdateSchemaVersion(store, schemaVersions[store], schemaVersions[store])
}
