/** The requests of a protocol whose responses carry no id: each answers the oldest request that has no answer yet. */
export class Unanswered<Request extends object> extends Set<Request> {
  takeOldest(): Request {
    const [request] = this;
    if (!request) throw new Error('a response answers no request');
    this.delete(request);
    return request;
  }
}
