package yarn

import (
	"context"
	"fmt"
	"net/url"
)

// Application is what the NodeManager's list leaves out about a container's job.
type Application struct {
	Priority int
	// Masters has the master's container of each attempt.
	Masters []string
}

// Application reads an application's priority and masters.
func (rm *ResourceManager) Application(ctx context.Context, id string) (Application, error) {
	app, err := rm.application(ctx, "/ws/v1/cluster/apps/"+url.PathEscape(id))
	if err != nil {
		return Application{}, fmt.Errorf("read application %s: %w", id, err)
	}
	return app, nil
}

func (rm *ResourceManager) application(ctx context.Context, path string) (Application, error) {
	body, err := rm.do(ctx, request{path: path})
	if err != nil {
		return Application{}, err
	}
	info, err := decode[struct{ Priority number }](body, "app")
	if err != nil {
		return Application{}, err
	}
	if body, err = rm.do(ctx, request{path: path + "/appattempts"}); err != nil {
		return Application{}, err
	}
	attempts, err := decode[struct {
		AppAttempt list[struct{ ContainerID string }]
	}](body, "appAttempts")
	app := Application{Priority: int(info.Priority.value)}
	for _, attempt := range attempts.AppAttempt {
		app.Masters = append(app.Masters, attempt.ContainerID)
	}
	return app, err
}
