import { Refused } from '../../model/errors.ts';
import { describeResponse } from '../clients/http.ts';
import type { HttpResponse } from '../clients/http.ts';

/** Without permission or a leader, a write is refused before it is proposed. Any other error may follow a commit. */
export function errorOf(response: HttpResponse): Error {
  const isRefusal = response.status === 403 || response.body.trim().endsWith('No cluster leader');
  return new (isRefusal ? Refused : Error)(describeResponse(response));
}

/** Throws unless the request succeeded. */
export function bodyOf(response: HttpResponse): string {
  if (response.status !== 200) throw errorOf(response);
  return response.body;
}
