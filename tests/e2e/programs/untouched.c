/* Hands the library, and then a probe, pages of the given file that it has never read. */
#define STAP_SDT_ARG_CONSTRAINT nr
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <tenure.h>

static const char *map_afresh(const char *path)
{
	return mmap(NULL, 1, PROT_READ, MAP_PRIVATE, open(path, O_RDONLY | O_CLOEXEC), 0);
}

int main(int argc, char **argv)
{
	static struct tn_type type = { .size = 8 };
	const char *record;

	if (argc != 2 || tn_init(NULL))
		return 2;
	type.name = map_afresh(argv[1]);
	tn_phase(map_afresh(argv[1]));
	record = map_afresh(argv[1]);
	STAP_PROBE3(tenure, records, record, 64, 1);
	return !tn_new(&type);
}
