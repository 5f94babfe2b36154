/* A report as one page that runs no script and loads nothing. */
#include <string.h>

#include "storage/embedded.h"
#include "storage/report/document.h"
#include "storage/text/escape.h"
#include "storage/text/table.h"

static void put_element(FILE *out, const char *tag, const char *class, const char *text)
{
	fprintf(out, class ? "<%s class=\"%s\">" : "<%s>", tag, class);
	text_put_html(out, text);
	fprintf(out, "</%s>", tag);
}

static void print_findings(json_t *findings, FILE *out)
{
	static const char *const parts[] = { "evidence", "culprit", "advice" };
	json_t *finding;
	size_t i;

	if (!json_array_size(findings))
		fputs("<p>None.</p>\n", out);
	json_array_foreach(findings, i, finding) {
		const char *severity = document_string(finding, "severity") ?: "";

		fprintf(out, "<article class=\"%s\"><h3>",
			strcmp(severity, "critical") ? "warning" : "critical");
		put_element(out, "span", NULL, severity);
		text_put_html(out, document_string(finding, "title"));
		fputs("</h3><dl>", out);
		for (size_t part = 0; part < sizeof(parts) / sizeof(*parts); part++) {
			put_element(out, "dt", NULL, parts[part]);
			put_element(out, "dd", NULL, document_string(finding, parts[part]));
		}
		fputs("</dl></article>\n", out);
	}
}

static void print_table(json_t *rows, FILE *out)
{
	json_t *row, *value;
	const char *key;
	size_t i;

	fputs("<table><tr>", out);
	json_object_foreach(json_array_get(rows, 0), key, value)
		put_element(out, "th", json_is_string(value) ? NULL : "number",
			    label_of_name(key).text);
	json_array_foreach(rows, i, row) {
		fputs("</tr>\n<tr>", out);
		json_object_foreach(row, key, value)
			put_element(out, "td", json_is_string(value) ? NULL : "number",
				    document_value(key, value).text);
	}
	fputs("</tr></table>\n", out);
}

static void print_list(json_t *list, FILE *out)
{
	const char *key;
	json_t *value;

	fputs("<table>", out);
	json_object_foreach(list, key, value) {
		fputs("<tr>", out);
		put_element(out, "th", NULL, label_of_name(key).text);
		put_element(out, "td", json_is_object(value) ? "number" : NULL,
			    document_value(key, value).text);
		if (json_is_object(value))
			put_element(out, "td", "remark", document_remark(key, value).text);
		fputs("</tr>\n", out);
	}
	fputs("</table>\n", out);
}

static void print_report(json_t *document, FILE *out)
{
	const char *key;
	json_t *section;

	fputs("<main>\n", out);
	json_object_foreach(document, key, section) {
		json_t *rows = json_object_get(section, "rows");
		bool charts = !strcmp(key, "timeline");

		if (!strcmp(key, "pause_histogram") ||
		    (json_is_object(section) && !json_object_size(section)))
			continue;
		fprintf(out, "<section class=\"%s\">", key);
		put_element(out, "h2", NULL, document_title(key).text);
		if (rows)
			put_element(out, "p", "remark", document_remark(key, section).text);
		if (charts)
			charts_print(rows,
				     json_object_get(json_object_get(document, "pause_histogram"),
						     "rows"),
				     out);
		else if (rows)
			print_table(rows, out);
		else if (json_is_array(section))
			print_findings(section, out);
		else
			print_list(section, out);
		fputs("</section>\n", out);
	}
	fputs("</main>\n", out);
}

void document_print_html(const char *title, json_t *documents, FILE *out)
{
	json_t *document;
	size_t i;

	fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
	      out);
	put_element(out, "title", NULL, title);
	fprintf(out, "\n<style>\n%s</style></head><body>\n",
		embedded_text("storage/report/page.css"));
	put_element(out, "h1", NULL, title);
	json_array_foreach(documents, i, document)
		print_report(document, out);
	fputs("</body></html>\n", out);
}
