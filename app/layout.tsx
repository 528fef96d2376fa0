import '@xterm/xterm/css/xterm.css';
import './globals.css';
import type { Metadata } from 'next';
import type { ReactNode } from 'react';
import { FRAMING_SCRIPT } from '@/components/1-ui/framing';
import { THEME_SCRIPT } from '@/components/1-ui/theme-script';
import { Providers } from '@/components/3-widgets/providers';

export const metadata: Metadata = {
  icons: '/icon.svg',
  description: 'Debug a Python program in the browser, side by side with an AI agent.',
};

export default function RootLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    <html lang="en" suppressHydrationWarning>
      <head>
        <link rel="stylesheet" href="/fonts/inter/index.css" />
        <link rel="stylesheet" href="/fonts/jetbrains-mono/index.css" />
        <script dangerouslySetInnerHTML={{ __html: FRAMING_SCRIPT + THEME_SCRIPT }} />
      </head>
      <body>
        <Providers>{children}</Providers>
      </body>
    </html>
  );
}
