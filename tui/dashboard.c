#include "tui/dashboard.h"

#include <stdarg.h>

#define VIEW(name) extern const struct view name##_view;
#include "tui/views/views.def"
#undef VIEW

const struct view *const views[VIEW_COUNT] = {
#define VIEW(name) &name##_view,
#include "tui/views/views.def"
#undef VIEW
};

void dashboard_init(struct dashboard *dashboard, sqlite3 *db, struct messages *messages)
{
	*dashboard = (struct dashboard){ .messages = messages };
	model_init(&dashboard->model, db);
}

void dashboard_destroy(struct dashboard *dashboard)
{
	for (int i = 0; i < VIEW_COUNT; i++)
		if (views[i]->destroy)
			views[i]->destroy(dashboard->states[i].data);
	model_destroy(&dashboard->model);
}

void dashboard_update(struct dashboard *dashboard, int64_t now_ns)
{
	if (dashboard->host.tick)
		dashboard->host.tick(dashboard);
	model_update(&dashboard->model, now_ns);
}

bool dashboard_offers(struct dashboard *dashboard, enum view_id view)
{
	return view == dashboard->view || !views[view]->offered || views[view]->offered(dashboard);
}

void dashboard_reply(struct dashboard *dashboard, const char *format, ...)
{
	va_list arguments;

	dashboard->reply_ns = dashboard->model.now_ns;
	va_start(arguments, format);
	vsnprintf(dashboard->reply, sizeof(dashboard->reply), format, arguments);
	va_end(arguments);
}
