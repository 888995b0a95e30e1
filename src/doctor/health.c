/* Findings about the health of the hardware. */
#include "doctor.h"

void doctor_health(struct doctor *d)
{
	(void)d;
}
