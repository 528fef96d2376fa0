import type { NewSessionLinks } from '@/lib/contract/api';
import { until } from '../bench/rig';
import type { ApiClient } from '../server/testing/api-client';
import { notebookOf } from '../server/testing/notebook';

const NOTEBOOK = notebookOf(
  { markdown: '# Heights' },
  'import matplotlib.pyplot as plt\nheights = [1, 3, 2]\nplt.figure(figsize=(1, 1)).gca().plot(heights);',
  `from http.server import BaseHTTPRequestHandler, HTTPServer
class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = str(heights)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body.encode())
HTTPServer(("", 8000), Handler).serve_forever()`,
);

/** A notebook's session with a figure, a traced request and its objects; and where to read those. */
export async function showOutputs(
  host: ApiClient,
): Promise<{ links: NewSessionLinks; paths: string[] }> {
  const session = await host.program({ 'heights.ipynb': NOTEBOOK });
  await session.act('request', { path: '/' });
  await until(async () => (await session.events('response')).length > 0, 'the answer');
  await session.pdb('quit');
  const [{ step }] = await session.events('response');
  await session.adi(`record --request ${step}`, 'step-into do_GET#1');
  const { id } = await session.recording();
  const objects = `/recordings/${id}/objects?frame=do_GET%231&step=1`;
  await session.get(objects);
  return { links: session.links, paths: [`${session.path}/events`, session.path + objects] };
}
